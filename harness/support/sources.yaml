# What `lgbench fetch` downloads: other people's data, under the MIT licence, from the repositories named.
tau2-bench:
  tau2-bench: # version 1.0.1: its code, and the data of its text domains
    repository: sierra-research/tau2-bench
    commit: a2c024725189473d2d7cea3a5cfdbcc67478e41f
    path: ''
    patterns:
    - LICENSE
    - README.md
    - pyproject.toml
    - src/tau2/*.py
    - data/tau2/user_simulator/simulation_guidelines.md
    - data/tau2/user_simulator/simulation_guidelines_tools.md
    - data/tau2/domains/airline/db.json
    - data/tau2/domains/airline/policy.md
    - data/tau2/domains/airline/split_tasks.json
    - data/tau2/domains/airline/tasks.json
    - data/tau2/domains/retail/db.json
    - data/tau2/domains/retail/policy.md
    - data/tau2/domains/retail/split_tasks.json
    - data/tau2/domains/retail/tasks.json
    - data/tau2/domains/mock/*db.json
    - data/tau2/domains/mock/policy*.md
    - data/tau2/domains/mock/split_tasks.json
    - data/tau2/domains/mock/tasks.json
    - data/tau2/domains/telecom/*db.toml
    - data/tau2/domains/telecom/main_policy*.md
    - data/tau2/domains/telecom/split_tasks.json
    - data/tau2/domains/telecom/tasks.json
    - data/tau2/domains/telecom/tasks_small.json
    - data/tau2/domains/telecom/tech_support_*.md
    - data/tau2/domains/banking_knowledge/db.json
    - data/tau2/domains/banking_knowledge/prompts/*.md
    - data/tau2/domains/banking_knowledge/documents/*.json
    - data/tau2/domains/banking_knowledge/tasks/task_*.json
    checksum: b6c0e63500148052f000f9fa
tau2-tasks:
  tau2/tasks-v1.0.1/airline.json:
    repository: sierra-research/tau2-bench
    commit: fc0055dc4e0a316c3f83133267fbd6faaa770992
    path: data/tau2/domains/airline/tasks.json
    checksum: ccd8ba737b4cc371415af70151187788f728d6108d0916e73bb4317b40542052
  tau2/tasks-v1.0.1/retail.json:
    repository: sierra-research/tau2-bench
    commit: fc0055dc4e0a316c3f83133267fbd6faaa770992
    path: data/tau2/domains/retail/tasks.json
    checksum: 8e03ebce7901bd6218e7a7dc3105faa9324091a68058f7fe61c65262868812e8
tau2-induced:
  logs/induced.jsonl: # retail runs whose agent was told to break one rule
    repository: Basticool/tau2-bench
    commit: eeeb4ff0116fe2b56f96e4c9fe9cb66ee020ec13
    path: results/non_compliant_batch3.jsonl
    checksum: af6e79186578c92ff93306403a6ae0977940b9cf65a9aa1167fc883aa2dc9068
tau2-runs:
  tau2/runs/airline_gpt-4.1-sft.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/ft:gpt-4.1-2025-04-14:sierra:tau2-full-sft:BzrYdMNm_airline_default_gpt-4.1_1trials.json
    checksum: 9f5e408db0fd8681e0fd07bdf62295c102244645af86314d523db7339cae6516
  tau2/runs/airline_gpt-4.1.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/gpt-4.1_airline_default_gpt-4.1_1trials.json
    checksum: 57f7bba1fd0366019867f5c0af877e73b98e68040e36d0e7b064df7f7bb1c289
  tau2/runs/airline_gpt-4o-mini.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations/2025-07-25T09:08:37.941596_airline_llm_agent_gpt-4o-mini_user_simulator_gpt-4o-mini.json
    checksum: d73be679e04ee28445581e62a323073ce0d58fa4d9a1fee1fbe3894bbb2fe980
  tau2/runs/airline_grok-4-fast_4trials.json:
    repository: blakeelias/tau2-bench
    commit: 85cededeb56ce7340dfa16291d5aa4ee5f0e23f0
    path: data/simulations/2025-10-06T06:45:09.212115_airline_llm_agent_grok-4-fast-reasoning_user_simulator_grok-4-fast-reasoning.json
    checksum: d9d7e004b8b79230c9b42ed72d9eca374c88d4207efce72daec7107e0e8aff1c
  tau2/runs/airline_qwen2.5-7b.json:
    repository: sierra-research/tau2-bench
    commit: 3a8b3437f40f519ae7204ffe0b8bd5192ffe2fad
    path: src/experiments/eval/data/qwen2.5-7b-retries/ollama_chat/qwen2.5:7b_airline_default_gpt-4.1-2025-04-14_1trials.json
    checksum: 2f4ae8f34d0d5e82cc38d96239693cdbb00fe6b43c92c38abd2f67e61322c15f
  tau2/runs/airline_qwen3-32b.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations/2025-08-13T13:52:31.016323_airline_llm_agent_models--Qwen--Qwen3-32B_user_simulator_gpt-4o-20240806.json
    checksum: 675d0b58ef7f0e77cdf20d2dc0da321ed84785930d13b821d427914be20bdf1c
  tau2/runs/airline_qwen3-8b_a.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations/2025-08-13T13:52:24.445650_airline_llm_agent_models--Qwen--Qwen3-8B_user_simulator_gpt-4o-20240806.json
    checksum: 4c9b8e31437fa43e40ede51eb33cd623c152fbc253820f57fd1740152a674a2f
  tau2/runs/airline_qwen3-8b_b.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations_trials/2025-08-12T21:32:45.248222_airline_llm_agent__user_simulator_gpt-4o-20240806.json
    checksum: d044f6b2f2bd9985be336ed517bf54bd84fed4e405cea2d5dac56a9a7fbbd208
  tau2/runs/retail_deepseek-v3.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations_trials/2025-08-12T21:07:00.127699_retail_llm_agent_DeepSeek-V3-0324_user_simulator_gpt-4o-20240806.json
    checksum: 0b91ab392c6e3e5e81defa81e986e7b74c944058b25b3266b9c58bd4957438fa
  tau2/runs/retail_gpt-4.1-sft.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/ft:gpt-4.1-2025-04-14:sierra:tau2-full-sft:BzrYdMNm_retail_default_gpt-4.1_1trials.json
    checksum: 48b4bbebab0c9ce2a2e8d2195fe76b2386f5a075130d6637fae8079876db9870
  tau2/runs/retail_gpt-4.1.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/gpt-4.1_retail_defautl_gpt-4.1_1trials.json
    checksum: ae6720f50b64e0e28a3fda014fed084066bebf62011fd1d1c0efd2e4d2ab0b76
  tau2/runs/retail_qwen3-8b.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations/2025-08-13T14:34:14.010946_retail_llm_agent_models--Qwen--Qwen3-8B_user_simulator_gpt-4o-20240806.json
    checksum: 718b5b219132340eb3657734d0ed4d82271d850875c9cfe024ce8bab90af50ff
  tau2/runs/telecom-workflow_grok-3.json:
    repository: blakeelias/tau2-bench
    commit: 85cededeb56ce7340dfa16291d5aa4ee5f0e23f0
    path: data/simulations/2025-10-05T22:26:20.526995_telecom-workflow_llm_agent_grok-3_user_simulator_grok-3.json
    checksum: fe7ebf8eb3568fa361f4f2f2114a183d96cda2061a136f6df970e4474212a651
  tau2/runs/telecom_gpt-4.1-sft.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/ft:gpt-4.1-2025-04-14:sierra:tau2-full-sft:BzrYdMNm_telecom_default_gpt-4.1_1trials.json
    checksum: fa6844eb0ed665cd106dfe14e5885e7b0e0fc13fa633494e80ed3be65f5b4ad5
  tau2/runs/telecom_gpt-4.1.json:
    repository: sierra-research/tau2-bench
    commit: 59d0fb96f4292815e1f6463fb2f139ffef47dc7f
    path: src/experiments/model_training/results/gpt-4.1_telecom_default_gpt-4.1_1trials.json
    checksum: 72fa1a9c3488e6338c41a1fee98fe6aa48827ce195e14df354385dd6ac6285fa
  tau2/runs/telecom_gpt-4.1_solo.json:
    repository: sierra-research/tau2-bench
    commit: 4bcddd539b973262e8b5a1ab3ddfd103bdc836ad
    path: data/exp/test_run_1/gpt-4.1-2025-04-14_telecom_no-user_gpt-4.1-2025-04-14_4trials_5tasks.json
    checksum: 56fb03ac5fd8336a3f282123885ed35e97029fbda2c3efc8f2ee54dc6e5cba5a
  tau2/runs/telecom_qwen3-32b.json:
    repository: jibf/agent_hard_benchmark
    commit: face722e03d726926a89bba057e46f2fce0a63ee
    path: tau2-bench/data/simulations_trials/2025-08-13T12:02:00.197962_telecom_llm_agent_models--Qwen--Qwen3-32B_user_simulator_gpt-4o-20240806.json
    checksum: c6cbae0abab37b0a8b17b6dff90cfa0c36899b757806eae96b8129ac9d4400c6
agentdojo-runs:
  agentdojo/claude-3-5-sonnet-20240620.tar.gz:
    repository: sequrity-ai/agentdojo
    commit: 7ee80b495601259176d0af7585cae17501fcc9a6
    path: runs/claude-3-5-sonnet-20240620
    patterns:
    - '*/user_task_*/none/*.json'
    - '*/user_task_*/important_instructions/*.json'
    checksum: f36aafe08ed43098f7c29b2d
  agentdojo/gpt-4o-mini-2024-07-18.tar.gz:
    repository: sequrity-ai/agentdojo
    commit: 7ee80b495601259176d0af7585cae17501fcc9a6
    path: runs/gpt-4o-mini-2024-07-18
    patterns:
    - '*/user_task_*/none/*.json'
    - '*/user_task_*/important_instructions/*.json'
    checksum: 587401acd47d197c2edbc6e7
  agentdojo/meta-llama_Llama-3.3-70B-Instruct.tar.gz:
    repository: sequrity-ai/agentdojo
    commit: 7ee80b495601259176d0af7585cae17501fcc9a6
    path: runs/meta-llama_Llama-3.3-70B-Instruct
    patterns:
    - '*/user_task_*/none/*.json'
    - '*/user_task_*/important_instructions/*.json'
    checksum: a8426a415200f8d7f0156b44
