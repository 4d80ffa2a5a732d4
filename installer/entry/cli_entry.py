"""The frozen `oncodesk`."""

import multiprocessing

if __name__ == "__main__":
    multiprocessing.freeze_support()
    from oncodesk.cli import main

    # Click would expand wildcards and %NAME% in a Windows argument, such as a comment or a percentage.
    main(prog_name="oncodesk", windows_expand_args=False)
