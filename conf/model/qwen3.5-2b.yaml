defaults: [_qwen, _self_]
name: Qwen/Qwen3.5-2B
api_base: http://127.0.0.1:8002/v1
