//! Text in aligned columns.

/// One indented line for each row.
pub fn render(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        // The last cell of a row may run on.
        let padded = rows.iter().filter(|row| column + 1 < row.len());
        padded
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate();
        let text: String = cells
            .map(|(i, cell)| format!("  {cell:0$}", width(i)))
            .collect();
        format!("{}\n", text.trim_end())
    };
    rows.iter().map(line).collect()
}
