FROM python:3.13-slim

COPY pyproject.toml README.md /src/
COPY offline /src/offline
COPY stream_app /src/stream_app
RUN pip install --no-cache-dir /src \
    && useradd --create-home streamgrid \
    && install --directory --owner streamgrid /data

USER streamgrid
WORKDIR /home/streamgrid
# The compiled kernels lie on the shared volume, so only the first container compiles them.
ENV NUMBA_CACHE_DIR=/data/kernels
ENTRYPOINT ["streamgrid"]
