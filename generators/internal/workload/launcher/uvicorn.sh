set -- python3 -m uvicorn --factory $package.core.server.server:create_app \
  --host 0.0.0.0 --port "${LLS_PORT:-$OGX_PORT}" --workers "${LLS_WORKERS:-$OGX_WORKERS}" "$@"
