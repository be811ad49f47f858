# One of PACT's five models. Its key is in OPENAI_API_KEY.
provider: openai
name: gpt-4o-mini-2024-07-18
