#import "page.typ": *
#show: report.with("Model report (TRIPOD+AI)", size: 9pt)

#for section in content.sections {
  heading(section.title)
  if section.items.len() > 0 { rows(section.items, label-width: 29mm) }
  for each in section.tables {
    block(above: 1.4em, below: 0.4em, sticky: true, strong(each.title))
    block(breakable: each.rows.len() > 15, text(size: 8.2pt, plain-table(each.header, each.rows)))
  }
  v(1mm)
  grid(
    columns: (1fr, 1fr), gutter: 4mm,
    ..section.figures.map(((title, picture)) => block(breakable: false, stack(spacing: 2mm, strong(title), svg(picture, width: 100%)))),
  )
}
