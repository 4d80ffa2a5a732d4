"""Steps on the Models tab that several journeys share."""

from oncodesk.workflows.catalogue import find_recipe


def open_question(user, name):
    title = find_recipe(name).title
    user.tab("Models")
    user.click_row(
        "Models", next(n for n, row in enumerate(user.rows("Models")) if row.startswith(f"{title}\n"))
    )


def bring(user, action, path):
    user.click(action)
    user.click("Choose a spreadsheet…")
    user.pick_path(path)
