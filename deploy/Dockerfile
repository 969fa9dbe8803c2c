# The default image runs both services. It leaves out torch and lightgbm, so only the second can train.
#   docker build -f deploy/Dockerfile -t recsieve .
#   docker build -f deploy/Dockerfile --target train -t recsieve-train .

FROM python:3.12-slim AS build-serve
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/recsieve \
 && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
  | grep -vE '^(torch|lightgbm)\b' > serving.txt \
 && /opt/recsieve/bin/pip install --no-cache-dir --constraint constraints.txt --requirement serving.txt
COPY README.md LICENSE ./
COPY shared shared
COPY services services
RUN /opt/recsieve/bin/pip install --no-cache-dir --no-deps .

FROM build-serve AS build-train
RUN /opt/recsieve/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim AS base
RUN useradd --uid 10001 --no-create-home recsieve && install -d -o recsieve -m 700 /state
ENV PATH=/opt/recsieve/bin:$PATH \
    RECSIEVE_HOST=0.0.0.0 \
    RECSIEVE_STATE=/state \
    NUMBA_CACHE_DIR=/state/kernels
VOLUME /state
ENTRYPOINT ["recsieve"]

FROM base AS train
# LightGBM's wheel needs the system's OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
COPY --from=build-train /opt/recsieve /opt/recsieve
USER 10001

FROM base AS serve
COPY --from=build-serve /opt/recsieve /opt/recsieve
USER 10001
EXPOSE 8000
CMD ["serve"]
