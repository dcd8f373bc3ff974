FROM docker.io/library/python:3.12-slim
COPY requirements.txt handlers.py /app/
RUN pip install --no-cache-dir --requirement /app/requirements.txt
# A number, so that runAsNonRoot can verify it.
USER 65532
ENTRYPOINT ["python", "-m", "kopf"]
