# One of PACT's five models, on Alibaba Cloud. Its key is in DASHSCOPE_API_KEY.
provider: dashscope
name: qwen2.5-72b-instruct
