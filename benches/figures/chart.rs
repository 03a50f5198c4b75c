//! A bar chart in SVG.

const LEFT: f64 = 130.0;
const TOP: f64 = 50.0;
const PIXELS_A_UNIT: f64 = 160.0;
const BAR: f64 = 13.0;
const COLOURS: [&str; 3] = ["#86b6d9", "#3b7fb8", "#17446e"];

/// A group of bars for each workload, with one for each memory, against a line at 1.
pub fn leads(cells: &[(String, String, f64)]) -> String {
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{words}</text>\n")
    };
    let group_top = |group: usize| TOP + group as f64 * BAR * (COLOURS.len() + 1) as f64;
    let bottom = group_top(cells.len() / COLOURS.len()) - BAR / 2.0;
    let mut body = text(LEFT, 18.0, "start", "Jobs a second on an ECP5-85F, as a multiple of the best peer's");
    for (group, cells) in cells.chunks(COLOURS.len()).enumerate() {
        body += &text(LEFT - 8.0, group_top(group) + 1.8 * BAR, "end", &cells[0].0);
        for (index, ((_, memory, lead), colour)) in cells.iter().zip(COLOURS).enumerate() {
            let (y, width) = (group_top(group) + index as f64 * BAR, lead * PIXELS_A_UNIT);
            body += &format!("<rect x='{LEFT}' y='{y}' width='{width:.0}' height='{}' fill='{colour}'/>\n", BAR - 1.0);
            body += &text(LEFT + width + 5.0, y + BAR - 3.0, "start", &format!("{lead:.2} {memory}"));
        }
    }
    let peer = LEFT + PIXELS_A_UNIT;
    body += &(format!("<path d='M{peer} {}V{bottom}' stroke='#d1492e' stroke-width='2'/>\n", TOP - 6.0)
        + &text(peer, TOP - 10.0, "middle", "best peer"));
    let width = LEFT + PIXELS_A_UNIT * cells.iter().map(|(.., lead)| *lead).fold(3.0, f64::max) + 80.0;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width:.0}' height='{:.0}' font-family='sans-serif' font-size='12'>\n\
        <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n",
        bottom + 10.0
    )
}
