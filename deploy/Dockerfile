# One image for the front, the workers and the CLI. Build it from the repository's root.
FROM python:3.13-slim

ENV NUMBA_CACHE_DIR=/var/cache/anchorsmith PYTHONUNBUFFERED=1

COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY src /source/src
COPY service /source/service
COPY worker /source/worker
# py-rattler only lets `anchorsmith up` fetch a Redis server, and it is large.
RUN pip install --no-cache-dir --constraint /source/requirements.lock /source \
    && pip uninstall --yes py-rattler \
    && useradd --uid 10001 anchorsmith \
    && install -d -o anchorsmith "$NUMBA_CACHE_DIR"

USER 10001
# Compile the kernels now. A worker on another kind of processor compiles them again as it starts.
RUN python -c "from anchorsmith.pipeline.local import warm_up; warm_up(everything=True)"

CMD ["anchorsmith-front"]
