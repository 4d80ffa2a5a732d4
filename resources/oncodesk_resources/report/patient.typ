#import "page.typ": *
#show: report.with("Your summary", size: 11pt)

This page goes with what your doctor has told you. Please ask about anything in it.

= What we know

#rows(content.clinical.slice(0, 2), label-width: 26mm)
#for lesion in content.lesions.slice(0, calc.min(3, content.lesions.len())) {
  if lesion.in_plain_words != "" { par(lesion.in_plain_words) }
}

= What happened to other people

#let distinct = content.risks.dedup(key: risk => (risk.question, risk.area))
#let shown = distinct.slice(0, calc.min(3, distinct.len()))
#if shown.len() == 0 [None of our calculators fits your situation, so we give no figure.] else [
  Each small figure stands for one in a hundred. No calculator can say which of them you would be.
]
#for risk in shown {
  block(breakable: false, above: 5mm, grid(
    columns: (1fr, 66mm), column-gutter: 6mm,
    [*#risk.question* #parbreak() #(risk.area + " " + risk.sentence).trim() #parbreak() #small(risk.trust)],
    svg(risk.icons, width: 100%),
  ))
}
#if distinct.len() > shown.len() [Your doctor's report has further figures.]

= Questions you may want to ask

- What does this mean for me?
- What are my choices, and what are their benefits and harms?
- When is my next scan or visit?
