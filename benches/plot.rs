//! The plot of the docs.

use std::collections::BTreeSet;

/// A point for each module, by its size after the peer and after us. Both axes are logarithmic, from 1 to 10,000.
pub fn scatter(points: &[[usize; 2]]) -> String {
    let along = |size: usize| ((size.max(1) as f64).log10() * 90.0).round();
    let (x, y) = (|size| 70.0 + along(size), |size| 380.0 - along(size));
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 460 430' width='460' font-family='sans-serif' font-size='12'>
<rect width='460' height='430' fill='white'/>
<text x='250' y='420' text-anchor='middle'>instructions after spirv-opt -O</text>
<text transform='translate(16 200) rotate(-90)' text-anchor='middle'>after builtin:opt with fast_math</text>
<text x='270' y='335'>below the line, ours is smaller</text>
<path d='M70 380L430 20' stroke='#888'/>\n",
    );
    for size in [1, 10, 100, 1000, 10_000] {
        svg += &format!(
            "<path d='M{0} 20V380M70 {1}H430' stroke='#0002'/><text x='{0}' y='397' text-anchor='middle'>{size}</text>\
             <text x='64' y='{1}' dy='4' text-anchor='end'>{size}</text>\n",
            x(size),
            y(size)
        );
    }
    svg += "<g fill='#1565c0' fill-opacity='0.55'>";
    for &[theirs, ours] in BTreeSet::from_iter(points) {
        svg += &format!("<circle cx='{}' cy='{}' r='2.5'/>", x(theirs), y(ours));
    }
    svg + "</g></svg>\n"
}
