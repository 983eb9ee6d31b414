if env | grep -q ^OTEL_ && command -v opentelemetry-instrument >/dev/null; then
  set -- opentelemetry-instrument "$@"
fi
exec "$@"
