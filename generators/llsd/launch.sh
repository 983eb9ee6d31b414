# The first argument is the config file; "image" stands for the image's own.
config=$1
shift
if [ "$config" = image ]; then
  for config in "$RUN_CONFIG_PATH" "$LLAMA_STACK_CONFIG" "$DISTRO_NAME" \
    /opt/app-root/config.yaml /opt/app-root/run.yaml /app/run.yaml; do
    if [ -f "$config" ] || [ "${config:-unset}" = "$DISTRO_NAME" ]; then break; fi
  done
elif [ ! -f "$config" ]; then
  # An entrypoint would silently start the image's own config instead.
  missing=$config
  config=${config%/*}/run.yaml
  [ -f "$config" ] || { echo "The server's config is missing: there is no $missing or $config." >&2; exit 1; }
fi
export LLAMA_STACK_CONFIG="$config" RUN_CONFIG_PATH="$config" OGX_CONFIG="$config"

if [ "$LLS_WORKERS" = 1 ]; then
  for entrypoint in /usr/local/bin/ogx-entrypoint.sh /usr/local/bin/llama-stack-entrypoint.sh /opt/app-root/entrypoint.sh; do
    if grep -qs RUN_CONFIG_PATH "$entrypoint"; then exec "$entrypoint" "$@"; fi
  done
fi

installed() { python3 -c 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))' "$1" 2>/dev/null; }
package=llama_stack
if installed ogx >/dev/null; then package=ogx; fi
case $package-$(installed $package). in
llama_stack-0.[01].* | llama_stack-0.2.[0-9][!0-9]* | llama_stack-0.2.1[0-6][!0-9]*)
  exec python3 -m llama_stack.distribution.server.server --config "$config" --port "$LLS_PORT" "$@" ;;
llama_stack-0.2.*)
  exec python3 -m llama_stack.core.server.server "$config" --port "$LLS_PORT" "$@" ;;
esac
set -- python3 -m uvicorn --factory $package.core.server.server:create_app \
  --host 0.0.0.0 --port "$LLS_PORT" --workers "$LLS_WORKERS" "$@"
if env | grep -q ^OTEL_ && command -v opentelemetry-instrument >/dev/null; then
  set -- opentelemetry-instrument "$@"
fi
exec "$@"
