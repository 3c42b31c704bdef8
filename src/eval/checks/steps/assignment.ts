interface Chain {
  weight: number;
  row: number;
  column: number;
  previous?: Chain;
}

function selectHeavier(first: Chain | undefined, second: Chain | undefined): Chain | undefined {
  if (!first || !second) return first ?? second;
  return (first.weight - second.weight || second.row - first.row || second.column - first.column) >= 0
    ? first
    : second;
}

/**
 * A heaviest common subsequence. `candidates[row]` maps each column that the row can take to a positive weight.
 * Returns each row's column, such that the columns ascend. On a tie, earlier rows and columns are preferred.
 */
export function assignInOrder(
  candidates: Map<number, number>[],
  columnCount: number,
): (number | undefined)[] {
  // A Fenwick tree of the heaviest chain in each range of columns.
  const tree: (Chain | undefined)[] = Array(columnCount + 1).fill(undefined);
  function findHeaviestBefore(column: number): Chain | undefined {
    let chain: Chain | undefined;
    for (let node = column; node > 0; node -= node & -node) chain = selectHeavier(chain, tree[node]);
    return chain;
  }
  for (const [row, weights] of candidates.entries()) {
    const chains = [...weights].map(([column, weight]): Chain => {
      const previous = findHeaviestBefore(column);
      return { weight: weight + (previous?.weight ?? 0), row, column, previous };
    });
    for (const chain of chains)
      for (let node = chain.column + 1; node <= columnCount; node += node & -node)
        tree[node] = selectHeavier(tree[node], chain);
  }
  const assigned: (number | undefined)[] = candidates.map(() => undefined);
  for (let chain = findHeaviestBefore(columnCount); chain; chain = chain.previous)
    assigned[chain.row] = chain.column;
  return assigned;
}
