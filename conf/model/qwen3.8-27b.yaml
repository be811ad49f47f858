defaults: [_qwen, _self_]
name: Qwen/Qwen3.8-27B
api_base: http://127.0.0.1:8005/v1
