# The client programs must be at least as new as the PostgreSQL server.
# The checkout's .dockerignore lets only the product's own files into the build.
FROM python:3.13-slim-trixie
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client tesseract-ocr \
    && rm -r /var/lib/apt/lists
RUN --mount=target=/source pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres,redis]'
RUN useradd --create-home chartquorum && install -d -m 700 -o chartquorum /data
USER chartquorum
ENV CHARTQUORUM_DATA=/data
ENTRYPOINT ["chartquorum"]
