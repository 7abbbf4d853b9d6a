# Loads a ChartQuorum export as the data frame `dataset`, with a row for each case.
#
#   source("path/to/load.R", chdir = TRUE)
#
# It needs only base R. dictionary.csv describes each column, and sources.txt says where the
# values come from. In an export of the dataset, certificates.csv says which fields are certified.
#
# - A value that is Not inferred, unreadable or failed is NA, and FIELD_state says which.
# - A number that was given as a bound, such as ">40", is 40, and FIELD_bound says "more_than".
# - FIELD_source says whether a value is edited, reviewed, from a registry, corrected or raw.
# - Each column has its "label" and "units" as attributes.

dataset <- local({
  # All as text, so that an id keeps its zeros and "NA" stays a word.
  read_text <- function(file, columns) {
    table <- utils::read.csv(
      file,
      col.names = columns, colClasses = "character", na.strings = character(),
      check.names = FALSE, encoding = "UTF-8"
    )
    # The apostrophe keeps a spreadsheet from running a text as a formula.
    table[] <- lapply(table, function(cells) sub("^'", "", cells))
    table
  }

  dictionary <- read_text(
    "dictionary.csv", c("column", "label", "class", "unit", "definition", "field", "group")
  )
  listed <- read_text("levels.csv", c("column", "level"))
  data <- read_text("data.csv", dictionary$column)

  for (at in seq_len(nrow(dictionary))) {
    about <- dictionary[at, ]
    cells <- data[[at]]
    cells[cells == ""] <- NA
    levels <- listed$level[listed$column == about$column]
    if (length(levels) == 0) levels <- sort(unique(cells), method = "radix")
    column <- switch(about$class,
      factor = factor(cells, levels = levels),
      numeric = as.numeric(cells),
      logical = as.logical(cells),
      Date = as.Date(cells, format = "%Y-%m-%d"),
      cells
    )
    attr(column, "label") <- about$label
    if (nzchar(about$unit)) attr(column, "units") <- about$unit
    data[[at]] <- column

    if ("more_than" %in% levels && "exact" %in% levels) {
      bounds <- sum(column != "exact", na.rm = TRUE)
      if (bounds > 0) message("Numbers that are only bounds, by ", about$column, ": ", bounds)
    }
  }

  comment(data) <- readLines("sources.txt", encoding = "UTF-8")
  message(paste(comment(data), collapse = "\n"))
  data
})
