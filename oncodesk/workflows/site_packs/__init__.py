"""The packs of one workstation: trained, tested, recalibrated, imported and approved there."""
