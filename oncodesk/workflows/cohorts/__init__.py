"""Patients with outcomes, from the store or a spreadsheet, to test or train on."""
