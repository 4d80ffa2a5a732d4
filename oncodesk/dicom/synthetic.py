"""A volume as the files that a CT scanner would write, for demonstrations and tests."""

from datetime import date

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from oncodesk.dicom.elements import UNICODE, item, patient_attributes
from oncodesk.imaging.volume import Volume
from oncodesk.records.patient import Identity


def ct_slices(volume: Volume, identity: Identity, day: date, description: str = "Synthetic") -> list[Dataset]:
    grid = volume.grid
    _, down, across = (grid.affine[:3, :3] / grid.spacing).T
    shared = {
        "SpecificCharacterSet": UNICODE,
        "SOPClassUID": uid.CTImageStorage,
        "StudyInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "FrameOfReferenceUID": uid.generate_uid(),
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        **patient_attributes(identity),
        "StudyDate": f"{day:%Y%m%d}",
        "SeriesDescription": description,
        "ImageOrientationPatient": np.concatenate([across, down]).round(8).tolist(),
        "PixelSpacing": grid.spacing[1:].round(8).tolist(),
        "SliceThickness": round(grid.spacing[0], 8),
        "RescaleSlope": 1,
        "RescaleIntercept": 0,
    }
    slices = []
    for index, pixels in enumerate(volume.voxels):
        dataset = item(**shared)
        dataset.file_meta = FileMetaDataset()
        dataset.InstanceNumber = index + 1
        dataset.ImagePositionPatient = grid.to_lps([index, 0, 0]).round(6).tolist()
        dataset.set_pixel_data(pixels.astype(np.int16), "MONOCHROME2", 16)
        slices.append(dataset)
    return slices
