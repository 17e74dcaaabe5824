"""The parts of bench/speed_table.py."""
