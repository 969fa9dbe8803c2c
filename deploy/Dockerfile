# One image for both services. It can serve but not train: it leaves out torch and lightgbm.
#   docker build -f deploy/Dockerfile -t recsieve .

FROM python:3.12-slim AS build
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

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home recsieve && install -d -o recsieve -m 700 /state
COPY --from=build /opt/recsieve /opt/recsieve
ENV PATH=/opt/recsieve/bin:$PATH \
    RECSIEVE_HOST=0.0.0.0 \
    RECSIEVE_STATE=/state \
    NUMBA_CACHE_DIR=/state/kernels
USER 10001
VOLUME /state
EXPOSE 8000
ENTRYPOINT ["recsieve"]
CMD ["serve"]
