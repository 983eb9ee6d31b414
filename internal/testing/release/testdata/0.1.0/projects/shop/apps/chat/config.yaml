apiVersion: v1
kind: ConfigMap
metadata:
  name: chat-config
data:
  config.yaml: |
    version: 2
    distro_name: chat
    apis:
    - inference
    providers:
      inference:
      - provider_id: vllm
        provider_type: remote::vllm
        config:
          base_url: ${env.VLLM_URL}
          max_tokens: ${env.VLLM_MAX_TOKENS:=4096}
    storage:
      backends:
        kv:
          type: kv_sqlite
          db_path: /.llama/kv.db
        sql:
          type: sql_sqlite
          db_path: /.llama/sql.db
      stores:
        metadata: {backend: kv, namespace: registry}
        prompts: {backend: kv, namespace: prompts}
        connectors: {backend: kv, namespace: connectors}
        inference: {backend: sql, table_name: inference}
        conversations: {backend: sql, table_name: conversations}
