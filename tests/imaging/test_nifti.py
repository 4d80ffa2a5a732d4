import nibabel
import numpy as np
import pytest

from oncodesk.imaging import nifti


@pytest.mark.parametrize(("unit", "step"), [("mm", 2), ("unknown", 2), ("meter", 0.002), ("micron", 2000)])
def test_a_file_is_read_in_the_unit_that_it_states(tmp_path, unit, step):
    file = nibabel.Nifti1Image(np.zeros((3, 4, 5), np.int16), np.diag([step, step, step, 1]))
    file.header.set_xyzt_units(unit)
    file.to_filename(tmp_path / "scan.nii")
    assert nifti.read_volume(tmp_path / "scan.nii").grid.spacing == pytest.approx([2, 2, 2])
