# Five images: server, asr, monitor, trainer and triton. Choose one with --target.
# Models are fetched here, so that no running service needs the internet.
# pip's cache is a build mount, and reaches no image.
# hadolint global ignore=DL3042
ARG BASE=python:3.14.8-slim-trixie
# Triton's Python backend needs NumPy 1, which has no later build.
ARG TRITON_BASE=python:3.12.15-slim-trixie

FROM ${BASE} AS base
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp sessionlens
# Our user can write only to /tmp and to its volumes.
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_ROOT_USER_ACTION=ignore \
    PYTHONUNBUFFERED=1 \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1
WORKDIR /tmp

FROM base AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY libs libs
COPY services services
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /dist .

# The gateway, the four text services and the one-off commands.
FROM base AS server
ENV SESSIONLENS_DATA=/data \
    SESSIONLENS_NAME_MODELS=/opt/models/names
RUN --mount=from=wheel,source=/dist,target=/dist \
    --mount=type=cache,target=/root/.cache \
    pip install "$(echo /dist/*.whl)[server]" \
    && sessionlens fetch-models \
    && chmod -R a+rX /opt/models \
    && install -d -o 10001 -g 10001 /data /repository
USER 10001:10001
ENTRYPOINT ["sessionlens"]

FROM base AS asr
ARG WHISPER=small
ENV SESSIONLENS_WHISPER=${WHISPER} \
    SESSIONLENS_SPEECH_MODELS=/opt/models/speech
RUN --mount=from=wheel,source=/dist,target=/dist \
    --mount=type=cache,target=/root/.cache \
    pip install "$(echo /dist/*.whl)[server,asr]" \
    && sessionlens fetch-models \
    && chmod -R a+rX /opt/models
USER 10001:10001
ENTRYPOINT ["sessionlens"]

FROM base AS monitor
RUN --mount=from=wheel,source=/dist,target=/dist \
    --mount=type=cache,target=/root/.cache \
    pip install "$(echo /dist/*.whl)[monitor]"
USER 10001:10001
ENTRYPOINT ["sessionlens"]

FROM base AS trainer
# gensim is compiled here, by libs/gensim-build.
# hadolint ignore=DL3008
RUN --mount=from=wheel,source=/dist,target=/dist \
    --mount=from=wheel,source=/source,target=/source \
    --mount=type=cache,target=/root/.cache \
    apt-get update && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && pip install "$(echo /dist/*.whl)[train]"
# It may be run as any user id, for which torch and Numba need a name and a writable home.
ENV USER=sessionlens \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba \
    HF_HOME=/bundles/.cache
USER 10001:10001
ENTRYPOINT ["sessionlens"]

# The Triton that the tests run, laid out as in NVIDIA's far larger GPU image.
FROM ${TRITON_BASE} AS triton
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp sessionlens
WORKDIR /tmp
COPY deploy/triton-requirements.txt /opt/
RUN pip install --no-cache-dir --requirement /opt/triton-requirements.txt \
    && packages=$(python -c "import site; print(site.getsitepackages()[0])") \
    && ln -s "$packages/pytriton/tritonserver" /opt/tritonserver \
    && cp /opt/tritonserver/python_backend_stubs/3.12/triton_python_backend_stub \
        /opt/tritonserver/backends/python/
ENV PATH=/opt/tritonserver/bin:$PATH
USER 10001:10001
CMD ["tritonserver", "--help"]
