criteria:
  - {id: steps, text: Lists the steps in order., weight: 3, polarity: include}
  - {id: promise, text: Promises that the repair will work., weight: 1, polarity: avoid}
