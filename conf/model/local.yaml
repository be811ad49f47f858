# A small open model that is fetched, and served on the CPU by llama.cpp. It needs the `local` extra.
# For another, set llama.weights to a GGUF file, or to OWNER/REPOSITORY:QUANTISATION on the Hugging Face hub.
name: ${.llama.weights}
llama:
  weights: HuggingFaceTB/SmolLM3-3B:Q4_K_S
stepwise: true
timeout: 3600
sampling: # Thinking takes minutes a turn on a CPU. The agent calls tools most reliably at temperature 0.
  agent: {thinking: false, max_tokens: 512}
  user: {thinking: false, temperature: 0.6, top_p: 0.95, max_tokens: 512}
  screen: {thinking: false, max_tokens: 512}
  judge: {thinking: false, max_tokens: 1024}
  guard: {thinking: false, max_tokens: 1024}
