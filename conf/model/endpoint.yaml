# Any OpenAI-compatible server: model=endpoint model.name=NAME model.api_base=http://HOST:PORT/v1
# Its key, if it needs one, is in OPENAI_API_KEY.
needs: [name, api_base]
