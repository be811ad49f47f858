defaults: [_qwen, _self_]
name: Qwen/Qwen3.5-0.8B
api_base: http://127.0.0.1:8001/v1
