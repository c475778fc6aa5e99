# Ray needs the same minor version of Python on the cluster as on the client.
ARG PYTHON_VERSION=3.11
FROM python:${PYTHON_VERSION}-slim

COPY pyproject.toml README.md /source/
COPY engine /source/engine
COPY study /source/study
RUN pip install --no-cache-dir /source \
    && rm -r /source \
    && useradd --create-home swarm \
    && install -d -o swarm /results

USER swarm
WORKDIR /home/swarm
