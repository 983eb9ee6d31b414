for entrypoint in "$PRECAST_ENTRYPOINT" /usr/local/bin/ogx-entrypoint.sh /usr/local/bin/llama-stack-entrypoint.sh /opt/app-root/entrypoint.sh; do
  if grep -qs RUN_CONFIG_PATH "$entrypoint"; then exec "$entrypoint" "$@"; fi
done
# No entrypoint takes a config, so run what it would run.
case $package-$(installed $package). in
llama_stack-0.[01].* | llama_stack-0.2.[0-9][!0-9]* | llama_stack-0.2.1[0-6][!0-9]*)
  exec python3 -m llama_stack.distribution.server.server --config "$config" --port "$LLS_PORT" "$@" ;;
llama_stack-0.2.*) exec python3 -m llama_stack.core.server.server "$config" --port "$LLS_PORT" "$@" ;;
llama_stack-*) set -- llama stack run "$config" "$@" ;;
ogx-0.* | ogx-1.[01].*) set -- ogx stack run "$config" "$@" ;;
*) set -- ogx stack run --insecure "$config" "$@" ;;
esac
