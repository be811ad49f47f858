# A script that carries out each task's reference solution. No model is called.
name: reference
script: reference
