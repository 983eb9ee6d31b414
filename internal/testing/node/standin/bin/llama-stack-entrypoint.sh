#!/bin/sh
# As in the real image, a RUN_CONFIG_PATH that names no file is passed over in silence.
config=$DISTRO_NAME
if [ -f "$RUN_CONFIG_PATH" ]; then config=$RUN_CONFIG_PATH; fi
exec llama stack run "$config" "$@"
