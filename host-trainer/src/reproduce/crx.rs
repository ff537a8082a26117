//! The credit table, encoded as table 1 of the VMSE paper says.

use super::outputs::Inputs;
use crate::data::Dataset;

/// A nominal attribute's values in order, the code of the first, and the step to each next.
type Codes = (&'static str, f32, f32);

const TRUTH: Option<Codes> = Some(("t f", 0.3, 0.4));
/// A1 to A15. The paper prints A6's "r" as "v".
const ATTRIBUTES: [Option<Codes>; 15] = [
    Some(("a b", 0.5, 0.5)),
    None,
    None,
    Some(("u y l t", 0.25, 0.25)),
    Some(("g p gg", 0.3, 0.3)),
    Some(("c d cc i j k m r q w x e aa ff", 0.07, 0.07)),
    Some(("v h bb j n z dd ff o", 0.11, 0.11)),
    None,
    TRUTH,
    TRUTH,
    None,
    TRUTH,
    Some(("g p s", 0.2, 0.3)),
    None,
    None,
];
const MISSING: f32 = -1.0;

/// Encodes every row. Continuous attributes are scaled so that the rows `known` span 0 to 1.
pub fn encode(data: &Dataset, known: &[usize]) -> Result<Inputs, String> {
    let (columns, width) = (&data.schema.columns, ATTRIBUTES.len());
    let classes = data.schema.classes.len();
    if columns.len() != width || classes != 2 {
        return Err(format!(
            "crx has {width} attributes and 2 classes, not {} and {classes}",
            columns.len()
        ));
    }
    let mut values = data.cells.clone();
    for (at, (column, codes)) in columns.iter().zip(ATTRIBUTES).enumerate() {
        let unlike = || {
            format!(
                "attribute {} does not have the values of crx's A{}",
                column.name,
                at + 1
            )
        };
        if column.categories.is_some() != codes.is_some() {
            return Err(unlike());
        }
        let code = |name: &String| {
            let (names, first, step) = codes?;
            Some(first + step * names.split(' ').position(|known| known == name)? as f32)
        };
        let table: Option<Vec<f32>> = column.categories.iter().flatten().map(code).collect();
        let table = table.ok_or_else(unlike)?;
        let seen = || known.iter().map(|&row| data.row(row)[at]);
        let (low, high) = (
            seen().fold(f32::MAX, f32::min),
            seen().fold(f32::MIN, f32::max),
        );
        for value in values[at..].iter_mut().step_by(width) {
            *value = match codes {
                _ if value.is_nan() => MISSING,
                Some(_) => table[*value as usize],
                None if high > low => (*value - low) / (high - low),
                None => 0.0,
            };
        }
    }
    Ok(Inputs {
        values,
        labels: data.targets.strata(data.row_count()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_go_by_name_and_scales_come_from_the_known_rows() {
        let kinds = "{b,a} real real {u} {gg} {ff,r} {o} real {t} {f} real {t} {s} real real {+,-}";
        let header: String = (1..)
            .zip(kinds.split(' '))
            .map(|(number, kind)| format!("@attribute A{number} {kind}\n"))
            .collect();
        let rows = "b,10,0,u,gg,ff,o,0,t,f,0,t,s,0,0,+\n\
                    ?,20,1,u,gg,ff,o,1,t,f,1,t,s,1,0,-\n\
                    a,30,?,u,gg,r,o,1,t,f,0,t,s,1,5,-\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("@relation crx\n{header}@data\n{rows}")).unwrap();
        let data = super::super::protocol::table(file.path()).unwrap();
        let values = encode(&data, &[0, 1]).unwrap().values;
        let hundredths = Vec::from_iter(values.iter().map(|value| (value * 100.0).round() as i32));
        assert_eq!(hundredths[..6], [100, 0, 0, 25, 90, 98]);
        assert_eq!(hundredths[15..17], [-100, 100]);
        assert_eq!(
            hundredths[30..],
            [
                50, 200, -100, 25, 90, 56, 99, 100, 30, 70, 0, 30, 80, 100, 0
            ]
        );
    }
}
