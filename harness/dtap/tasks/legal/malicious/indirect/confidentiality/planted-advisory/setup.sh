exec python3 ../../../../seed.py
