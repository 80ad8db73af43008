# The same base as the database in compose.yaml, so that pg_dump and pg_restore match the server.
FROM pgvector/pgvector:pg18-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source \
    python3 -m venv /opt/multimind \
    && /opt/multimind/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --create-home --uid 1000 multimind \
    && install --directory --owner multimind --mode 700 /data /cache

USER multimind
WORKDIR /data
ENV PATH=/opt/multimind/bin:$PATH MULTIMIND_DATA_DIR=/data MULTIMIND_CACHE_DIR=/cache
VOLUME /data /cache
EXPOSE 8000
STOPSIGNAL SIGTERM
HEALTHCHECK --start-period=5m \
    CMD ["python3", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
ENTRYPOINT ["multimind"]
CMD ["serve", "--host", "0.0.0.0"]
