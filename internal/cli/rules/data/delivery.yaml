delivery/out-of-date: >-
  The ApplicationSet serves the whole fleet, so a run with --cluster does not write it, and it no longer matches precast.yaml.
