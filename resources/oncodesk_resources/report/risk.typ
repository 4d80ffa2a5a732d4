#import "page.typ": *
#show: report.with("Risk report")

#let badge(words) = box(stroke: 0.6pt + ink, radius: 2pt, inset: (x: 3pt), outset: (y: 2.2pt), text(size: 7.5pt, weight: "bold", words))
#let captioned(picture) = stack(spacing: 1.5mm, svg(picture.svg, width: 100%), small(picture.caption))

#rows(content.clinical)

= Lesions

#let measurements = {
  if content.lesions.len() == 0 [No lesion has been outlined.]
  for lesion in content.lesions {
    block(below: 1.1em, breakable: false, {
      [*#lesion.name* #h(1mm) #lesion.site]
      linebreak()
      text(size: 10pt, lesion.size)
      for line in lesion.details { linebreak(); small(line) }
    })
  }
  if content.burden != "" { block(strong(content.burden)) }
}
#if content.pictures.len() == 0 { measurements } else {
  grid(columns: content.pictures.map(_ => 50mm) + (1fr,), column-gutter: (1.5mm, 4mm), ..content.pictures.map(captioned), measurements)
}

#if content.comment != "" [
  = Clinician's comment
  #content.comment
]

= Risks

#if content.risks.len() == 0 [No model applies to this patient as the record stands.]
#let caution(warnings) = if warnings.len() > 0 { text(size: 0.86em)[*Caution:* #warnings.join(" ")] }
// What holds for every one of several risks is said once.
#let shared = if content.risks.len() < 2 { () } else {
  content.risks.first().warnings.filter(warning => content.risks.all(risk => warning in risk.warnings))
}
#caution(shared)
#for risk in content.risks {
  block(breakable: false, stroke: (bottom: rule), inset: (bottom: 2mm), below: 2mm, grid(
    columns: (21mm, 1fr, if content.risks.len() > 2 { 30mm } else { 44mm }), column-gutter: 2mm, row-gutter: 1.8mm,
    grid.cell(rowspan: 2, stack(spacing: 2mm, text(size: 21pt, weight: "bold", risk.figure), small(risk.source))),
    [*#risk.title* #h(1.5mm) #badge(risk.grade) #parbreak() #risk.sentence],
    svg(risk.icons, width: 100%),
    grid.cell(colspan: 2, {
      small(((risk.subject + ".",).filter(part => part != ".") + risk.beside + risk.notes).join(" "))
      [ ]
      caution(risk.warnings.filter(warning => warning not in shared))
    }),
  ))
}

#if content.not_applied.len() > 0 [
  = Models that gave no figure
  #set text(size: 8.2pt)
  #rows(content.not_applied, label-width: auto)
]

// The mark is inside a block, or the break would carry it to page 2, and the page count would never settle.
#block(above: 0pt, below: 7mm)[#metadata(none) <end-of-summary>]
#context if content.risks.len() + content.key_images.len() > 0 and locate(<end-of-summary>).page() == 1 { pagebreak(weak: true) }

#for risk in content.risks {
  block(breakable: false, below: 7mm, {
    heading(risk.title)
    [#risk.question #h(1mm) #small(risk.subject)]
    v(1mm)
    grid(
      columns: if risk.heat != none and risk.contributions != none { (1fr, 1.25fr, 42mm) } else { (1fr, 1fr) },
      column-gutter: 5mm, row-gutter: 4mm,
      ..(
        if risk.inputs.len() > 0 { plain-table(("Input", "Value", "Date"), risk.inputs, columns: (1fr, auto, auto)) },
        if risk.contributions != none { stack(spacing: 1mm, small[What moved the model's estimate], svg(risk.contributions, width: 100%)) },
        if risk.by_month.len() > 0 { plain-table(("By", "Model (95% interval)", "Cohort"), risk.by_month, columns: (1fr, auto, auto)) },
        if risk.curve != none { svg(risk.curve, width: 100%) },
        if risk.heat != none { box(width: 42mm, captioned(risk.heat)) },
      ).filter(part => part != none),
    )
    block(width: 100%, stroke: rule, radius: 2pt, inset: 2.5mm, text(size: 8.2pt, rows(risk.facts)))
  })
}
#if content.risks.len() > 0 { small[Contributions and heat maps: #content.about_the_model] }

#if content.key_images.len() > 0 [
  = Key images
  #grid(columns: (1fr,) * 3, gutter: 3mm, ..content.key_images.map(captioned))
]
