"""Finds the keys of units: patients, shops or recordings that have several rows each."""
