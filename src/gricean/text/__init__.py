"""Interpreting free text: scenarios, the listeners that read them and the models behind those."""
