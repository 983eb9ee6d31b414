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
installed() { python3 -c 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))' "$1" 2>/dev/null; }
package=llama_stack
if installed ogx >/dev/null; then package=ogx; fi
