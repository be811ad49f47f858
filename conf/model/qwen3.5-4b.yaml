defaults: [_qwen, _self_]
name: Qwen/Qwen3.5-4B
api_base: http://127.0.0.1:8003/v1
