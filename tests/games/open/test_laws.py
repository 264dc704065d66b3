"""The category laws of learners and games, and the laws of the functor between them."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from hideseek.games import open as games
from hideseek.games.open import to_game

few = settings(max_examples=30)
numbers = st.integers(-9, 9)  # Integers make each law an exact equality.
widths = st.integers(0, 3)


def flat(value):
    return value if isinstance(value, tuple) else (value,)


def packed(values):
    return values[0] if len(values) == 1 else tuple(values)


class Draws:
    """Random nonlinear learners, in which every result depends on every argument."""

    def __init__(self, data):
        self.draw, self.names = data.draw, count()

    def widths(self, count):
        return self.draw(st.tuples(*[widths] * count))

    def value(self, width):
        return packed(self.draw(st.tuples(*[numbers] * width)))

    def function(self, width):
        salt = self.draw(st.integers(0, 10_000))

        def scramble(*arguments):
            values = tuple(value for argument in arguments for value in flat(argument))
            return packed([hash((salt, index, values)) % 1009 for index in range(width)])

        return scramble

    def learner(self, inputs, outputs):
        return games.learner(
            f"part_{next(self.names)}",
            self.value(1),
            implement=self.function(outputs),
            update=self.function(1),
            request=self.function(inputs),
            inputs=inputs,
            outputs=outputs,
        )

    def assert_same_learner(self, left, right):
        assert (left.inputs, left.outputs) == (right.inputs, right.outputs)
        assert left.initial == right.initial
        x, target = self.value(len(left.inputs)), self.value(len(left.outputs))
        assert left.implement(left.initial, x) == right.implement(left.initial, x)
        assert left.learn(left.initial, x, target) == right.learn(left.initial, x, target)

    def assert_same_game(self, left, right):
        for side in "inputs", "outputs", "coinputs", "cooutputs", "initial":
            assert getattr(left, side) == getattr(right, side)
        profile, back = left.initial, len(left.coinputs)
        x, result = self.value(len(left.inputs)), self.value(back)
        assert left.play(profile, x) == right.play(profile, x)
        assert left.coplay(profile, x, result) == right.coplay(profile, x, result)
        context = {"x": x, "continuation": self.function(back)}
        response = games.best_response(left, profile, **context)
        assert response == games.best_response(right, profile, **context)
        assert games.is_best_response(right, profile, response, **context)
        for name in response:
            other = response | {name: response[name] + 1}
            assert not games.is_best_response(left, profile, other, **context)
            assert not games.is_best_response(right, profile, other, **context)


draws = st.builds(Draws, st.data())


@few
@given(draws)
def test_identities_are_units(draw):
    a, b = draw.widths(2)
    f = draw.learner(a, b)
    draw.assert_same_learner(games.identity_learner(a) >> f, f)
    draw.assert_same_learner(f >> games.identity_learner(b), f)
    draw.assert_same_learner(games.identity_learner(0) @ f @ games.identity_learner(0), f)


@few
@given(draws)
def test_both_compositions_are_associative(draw):
    a, b, c, d = draw.widths(4)
    f, g, h = draw.learner(a, b), draw.learner(b, c), draw.learner(c, d)
    draw.assert_same_learner((f >> g) >> h, f >> (g >> h))
    draw.assert_same_learner((f @ g) @ h, f @ (g @ h))
    f, g, h = map(to_game, (f, g, h))
    draw.assert_same_game((f >> g) >> h, f >> (g >> h))
    draw.assert_same_game((f @ g) @ h, f @ (g @ h))


@few
@given(draws)
def test_sequence_and_product_interchange(draw):
    a, b, c, d, e, k = draw.widths(6)
    f, g, h, i = draw.learner(a, b), draw.learner(b, c), draw.learner(d, e), draw.learner(e, k)
    draw.assert_same_learner((f >> g) @ (h >> i), f @ h >> g @ i)
    f, g, h, i = map(to_game, (f, g, h, i))
    draw.assert_same_game((f >> g) @ (h >> i), f @ h >> g @ i)


@few
@given(draws)
def test_swaps_are_natural_and_undo_each_other(draw):
    a, b, c, d = draw.widths(4)
    f, g, swap = draw.learner(a, b), draw.learner(c, d), games.swap_learner
    draw.assert_same_learner(f @ g >> swap(b, d), swap(a, c) >> g @ f)
    draw.assert_same_learner(swap(a, b) >> swap(b, a), games.identity_learner(a + b))


@few
@given(draws)
def test_copying_is_a_commutative_comonoid(draw):
    copy, wire = games.copy_learner(), games.identity_learner()
    draw.assert_same_learner(copy >> wire @ games.discard_learner(), wire)
    draw.assert_same_learner(copy >> wire @ copy, copy >> copy @ wire)
    draw.assert_same_learner(copy >> games.swap_learner(), copy)


@few
@given(draws)
def test_the_functor_preserves_sequences(draw):
    a, b, c = draw.widths(3)
    f, g = draw.learner(a, b), draw.learner(b, c)
    draw.assert_same_game(to_game(f >> g), to_game(f) >> to_game(g))


@few
@given(draws)
def test_the_functor_preserves_products(draw):
    f, g = draw.learner(*draw.widths(2)), draw.learner(*draw.widths(2))
    draw.assert_same_game(to_game(f @ g), to_game(f) @ to_game(g))


@few
@given(draws)
def test_the_functor_preserves_identities_and_swaps_and_makes_discard_the_counit(draw):
    a, b = draw.widths(2)
    draw.assert_same_game(to_game(games.identity_learner(a)), games.identity(a, back=a))
    draw.assert_same_game(to_game(games.swap_learner(a, b)), games.swap(a, b))
    draw.assert_same_game(to_game(games.discard_learner(a)), games.counit(a))


@few
@given(draws)
def test_the_functor_is_faithful(draw):
    a, b = draw.widths(2)
    f, x, y = draw.learner(a, b), draw.value(a), draw.value(b)
    game, start = to_game(f), f.initial
    assert game.play(start, x) == f.implement(start, x)
    assert game.coplay(start, x, y) == f.request(start, x, y)
    assert games.best_response(game, start, x=x, continuation=lambda *_: y) == f.update(start, x, y)


@few
@given(draws)
def test_a_function_slides_around_the_counit(draw):
    a, b = draw.widths(2)
    f = draw.function(b)
    forward = games.lift(f, a, b, back=b) >> games.counit(b)
    backward = games.identity(a) @ games.colift(f, a, b) >> games.counit(a)
    draw.assert_same_game(forward, backward)
