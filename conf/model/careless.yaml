# A script that makes the mistakes which a guard is there to stop. No model is called.
name: careless
script: careless
