# A cluster needs its clients' minor version of Python, and their exact version of Ray.
ARG PYTHON_VERSION=3.11
FROM python:${PYTHON_VERSION}-slim
# By default, the newest that swarmstudy accepts.
ARG RAY_VERSION

COPY pyproject.toml README.md /source/
COPY engine /source/engine
COPY study /source/study
# The YAML file keeps KubeRay's plain `ray start` from asking cloud metadata addresses.
RUN pip install --no-cache-dir /source "ray${RAY_VERSION:+==$RAY_VERSION}" \
    && rm -r /source \
    && useradd --create-home swarm \
    && echo '{}' >/home/swarm/ray_bootstrap_config.yaml \
    && install -d -o swarm /results

USER swarm
WORKDIR /home/swarm
