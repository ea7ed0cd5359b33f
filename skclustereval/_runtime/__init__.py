"""Threads, devices, memory and messages: what every layer runs on."""
