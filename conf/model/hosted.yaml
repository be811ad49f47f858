# Any provider of litellm's: model=hosted model.provider=anthropic model.name=NAME
# Its key is in the provider's usual variable, such as ANTHROPIC_API_KEY.
needs: [provider, name]
