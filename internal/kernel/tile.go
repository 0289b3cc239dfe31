package kernel

// A tile is the block of a result that one kernel call keeps in registers.
const (
	tileRows = 4
	// panelWidth is the number of columns in a tile, and in each panel of a PackedMatrix.
	panelWidth = 12
)

// productTileGo computes, for i < 4 and j < 12,
//
//	c[i·cRowStride + j] += alpha · Σ_{p<k} a[i·aRowStride + p·aTermStride] · b[12p + j]
func productTileGo(k int, alpha float64, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int) {
	for i := 0; i < tileRows; i += 2 {
		upper, lower := a[i*aRowStride:], a[(i+1)*aRowStride:]
		for j := 0; j < panelWidth; j += 4 {
			var u0, u1, u2, u3, l0, l1, l2, l3 float64
			for p := range k {
				u, l, r := upper[p*aTermStride], lower[p*aTermStride], (*[4]float64)(b[p*panelWidth+j:])
				u0, u1, u2, u3 = u0+u*r[0], u1+u*r[1], u2+u*r[2], u3+u*r[3]
				l0, l1, l2, l3 = l0+l*r[0], l1+l*r[1], l2+l*r[2], l3+l*r[3]
			}
			axpyGo(alpha, []float64{u0, u1, u2, u3}, c[i*cRowStride+j:])
			axpyGo(alpha, []float64{l0, l1, l2, l3}, c[(i+1)*cRowStride+j:])
		}
	}
}

// distanceTilesGo computes, for i < rowCount, a positive multiple of tileRows, and j < 12,
//
//	c[i·cRowStride + j] = Σ_{p<k} (a[i·aRowStride + p] − b[12p + j])²
func distanceTilesGo(rowCount, k int, a []float64, aRowStride int, b, c []float64, cRowStride int) {
	for i := range rowCount {
		distanceRowGo(c[i*cRowStride:][:panelWidth], a[i*aRowStride:][:k], b)
	}
}

// distanceRowGo sets dst, whose length is a multiple of panelWidth, to the squared distances from x to the
// columns of panels. Its summation order equals that of distanceTilesGo.
func distanceRowGo(dst, x, panels []float64) {
	for j := 0; j < len(dst); j += 6 {
		columns := panels[(j-j%panelWidth)*len(x)+j%panelWidth:]
		var s0, s1, s2, s3, s4, s5 float64
		for p, v := range x {
			r := (*[6]float64)(columns[p*panelWidth:])
			d0, d1, d2, d3, d4, d5 := v-r[0], v-r[1], v-r[2], v-r[3], v-r[4], v-r[5]
			s0, s1, s2, s3, s4, s5 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3, s4+d4*d4, s5+d5*d5
		}
		*(*[6]float64)(dst[j:]) = [6]float64{s0, s1, s2, s3, s4, s5}
	}
}
