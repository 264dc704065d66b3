# The image for kuberay-job.yaml. Not tried. From the root of a clone:
#   docker build --file examples/cluster/Dockerfile --tag YOUR_IMAGE .
FROM rayproject/ray:2.61.0-py311-gpu
COPY --chown=ray pyproject.toml README.md /home/ray/source/
COPY --chown=ray hideseek /home/ray/source/hideseek
RUN pip install --no-cache-dir "/home/ray/source[cuda]"
