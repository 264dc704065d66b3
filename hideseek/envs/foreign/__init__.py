"""Many copies of anyone's PettingZoo or Gymnasium environment, as a batch environment."""
